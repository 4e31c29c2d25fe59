#include <iostream>
#include <jitcast/cache.hpp>

jitcast::Fragment answer();  // As answer.hpp declares it, which only the outside build has.

int main() try {
  auto request =
      jitcast::Request::from_source("k.cu", "__device__ int f(); __global__ void k(int* p) { *p = f(); }");
  request.arch("compute_90").link(answer());
  for (const jitcast::Result& it : jitcast::Cache().get_all({jitcast::Request(request).ftz(true), request}))
    std::cout << (it.ok() ? reinterpret_cast<const char*>(it.artifact().image().data()) : it.error()->what())
              << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
