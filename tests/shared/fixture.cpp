#include "shared/fixture.hpp"

#include <fmt/format.h>

#include <sstream>

namespace jitcast::test {

SharedArchive::SharedArchive()
    : shared_(cluster_ != nullptr ? fs::path(cluster_) / "clients/n1" : fs::temp_directory_path()),
      log_("JITCAST_TEST_NVRTC_LOG", write(local / "nvrtc.log", "").c_str()) {}

std::string SharedArchive::archive_name() const {
  return shared_.path().filename() / fmt::format("archive {}", generation_);
}

fs::path SharedArchive::archive(int client) const {
  if (cluster_ == nullptr) return shared_.path().parent_path() / archive_name();
  return fs::path(cluster_) / fmt::format("clients/n{}", 1 + client % Clients) / archive_name();
}

Settings SharedArchive::settings(int client, std::chrono::milliseconds lease) {
  return {.archive = archive(client),
          .toolkit = JITCAST_COUNTING_TOOLKIT,
          .max_compiles = 1,
          .lease = lease,
          .on_warning = [this](std::string_view message) { warnings.emplace_back(message); }};
}

Counters SharedArchive::run_job(const Settings& settings, const std::vector<int>& values) {
  std::vector<Request> requests;
  requests.reserve(values.size());
  for (const int value : values) requests.push_back(storing(value));
  Cache cache(settings);
  std::vector<int> stored;
  for (const Result& result : cache.get_all(requests)) stored.push_back(stored_value(result));
  EXPECT_EQ(stored, values);
  return cache.counters();
}

void SharedArchive::slow_down_compiles(std::chrono::milliseconds delay) {
  delay_.emplace("JITCAST_TEST_NVRTC_DELAY", std::to_string(delay.count()).c_str());
}

std::vector<NvrtcRun> SharedArchive::compiles() const {
  std::vector<NvrtcRun> runs;
  std::istringstream lines(read(local / "nvrtc.log"));
  for (NvrtcRun it; lines >> it.process >> it.start >> it.end;) runs.push_back(it);
  return runs;
}

}  // namespace jitcast::test
