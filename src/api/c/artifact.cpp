#include "api/c/objects.hpp"

using namespace jitcast;
using namespace jitcast::c;

namespace {

std::shared_ptr<const ArtifactObject> find(const jitcast_artifact* handle) {
  return Handles::find<ArtifactObject>(handle);
}

}  // namespace

jitcast_status jitcast_artifact_image(const jitcast_artifact* artifact, const void** image) {
  return produce(__func__, image, [&]() -> const void* { return find(artifact)->artifact.image().data(); });
}

jitcast_status jitcast_artifact_size(const jitcast_artifact* artifact, size_t* size) {
  return produce(__func__, size, [&] { return find(artifact)->artifact.image().size(); });
}

jitcast_status jitcast_artifact_lowered_name(const jitcast_artifact* artifact, const char* expression,
                                             const char** symbol) {
  return produce(__func__, symbol, [&] {
    return find(artifact)->artifact.lowered_name(given(expression, "the expression")).c_str();
  });
}

jitcast_status jitcast_artifact_fingerprint(const jitcast_artifact* artifact, const char** fingerprint) {
  return produce(__func__, fingerprint, [&] { return find(artifact)->fingerprint.c_str(); });
}

jitcast_status jitcast_artifact_arch(const jitcast_artifact* artifact, const char** arch) {
  return produce(__func__, arch, [&] { return find(artifact)->artifact.arch().c_str(); });
}

jitcast_status jitcast_artifact_log(const jitcast_artifact* artifact, const char** log) {
  return produce(__func__, log, [&] { return find(artifact)->artifact.log().c_str(); });
}

jitcast_status jitcast_artifact_destroy(jitcast_artifact* artifact) {
  return Handles::destroy<ArtifactObject>(__func__, artifact);
}
