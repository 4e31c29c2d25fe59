#include <tuple>
#include <utility>

#include "api/pending_data.hpp"

namespace jitcast {

Pending::Pending(std::unique_ptr<PendingData> data) : data_(std::move(data)) {}
Pending::Pending(Pending&& other) noexcept = default;

Pending& Pending::operator=(Pending&& other) noexcept {
  const Pending before(std::exchange(data_, std::move(other.data_)));
  return *this;
}

Pending::~Pending() {
  // Its destructor would wait for a thread that this process does not have.
  if (data_ && data_->is_inherited()) std::ignore = data_.release();
}

std::vector<Result> Pending::wait() {
  const Pending taken(std::move(data_));
  if (!taken.data_) throw Error(ErrorCode::Input, "this batch has been waited for already");
  return taken.data_->is_inherited() ? taken.data_->finish_in_child() : taken.data_->finish();
}

}  // namespace jitcast
