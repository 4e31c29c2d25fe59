#include "workload.hpp"

#include <array>
#include <fstream>
#include <numeric>
#include <stdexcept>

namespace jitcast::scale {
namespace {

constexpr std::array SharedSeconds{0.025, 0.025, 0.05, 0.05, 0.1, 0.2, 0.5, 1.0};
constexpr double OwnSeconds = 0.1;
constexpr int SharedKernels = SharedSeconds.size();
constexpr std::size_t ImageBytes = 100'000;

int kernel_of(const Unit& unit) {
  constexpr std::string_view Macro = "KERNEL=";
  for (const std::string& option : unit.options) {
    if (const std::size_t at = option.find(Macro); at != std::string::npos)
      return std::stoi(option.substr(at + Macro.size()));
  }
  throw std::logic_error(unit.label + " does not define KERNEL");
}

}  // namespace

void Workload::write_sources() const {
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "kernel.cu")
      << "#include \"value.cuh\"\n__global__ void set(int* x) { *x = Value; }\n";
  std::ofstream(folder / "value.cuh") << "constexpr int Value = KERNEL;\n";
}

std::vector<int> Workload::kernels_of(int rank) const {
  std::vector<int> kernels(SharedKernels);
  std::iota(kernels.begin(), kernels.end(), 0);
  for (int at = 0; at < own; ++at) kernels.push_back(SharedKernels + rank * own + at);
  return kernels;
}

Request Workload::request(int kernel) const {
  return Request::from_file(folder / "kernel.cu").arch("sm_80").define("KERNEL", std::to_string(kernel));
}

std::string image_of(int kernel) {
  std::string image = "kernel " + std::to_string(kernel) + '\n';
  image.reserve(ImageBytes);
  while (image.size() < ImageBytes) image.append(image, 0, ImageBytes - image.size());
  return image;
}

ArtifactData pretend_to_build(const Unit& unit) {
  const int kernel = kernel_of(unit);
  ArtifactData artifact;
  artifact.fingerprint = unit.fingerprint();
  artifact.label = unit.label;
  artifact.arch = unit.arch;
  artifact.output = unit.output;
  artifact.image = image_of(kernel);
  artifact.provenance.seconds =
      kernel < SharedKernels ? SharedSeconds.at(static_cast<std::size_t>(kernel)) : OwnSeconds;
  return artifact;
}

}  // namespace jitcast::scale
