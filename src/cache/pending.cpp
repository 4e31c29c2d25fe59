#include "cache/pending_data.hpp"

namespace jitcast {

Pending::Pending(std::unique_ptr<PendingData> data) : data_(std::move(data)) {}
Pending::Pending(Pending&& other) noexcept = default;
Pending& Pending::operator=(Pending&& other) noexcept = default;
Pending::~Pending() = default;

std::vector<Result> Pending::wait() {
  const std::unique_ptr<PendingData> data = std::move(data_);
  if (!data) throw Error(ErrorCode::Input, "this batch has been waited for already");
  return data->finish();
}

}  // namespace jitcast
