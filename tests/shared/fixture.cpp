#include "shared/fixture.hpp"
#include "support/paths.hpp"

#include <fmt/format.h>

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
          .toolkit = CountingToolkit,
          .max_compiles = 1,
          .lease = lease,
          .on_warning = [this](std::string_view message) { warnings.emplace_back(message); }};
}

Counters SharedArchive::run_job(const Settings& settings, const std::vector<int>& values) {
  return expect_values(Cache(settings), values);
}

void SharedArchive::slow_down_compiles(std::chrono::milliseconds delay) {
  delay_.emplace("JITCAST_TEST_NVRTC_DELAY", std::to_string(delay.count()).c_str());
}

std::vector<NvrtcRun> SharedArchive::compiles() const { return nvrtc_runs_in(local / "nvrtc.log"); }

}  // namespace jitcast::test
