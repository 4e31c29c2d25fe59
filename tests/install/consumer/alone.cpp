#include <iostream>
#include <jitcast/cache.hpp>

int main() {
  const auto request =
      jitcast::Request::from_source("k.cu", "__global__ void k() {}").arch("sm_90").name("k");
  std::cout << jitcast::Cache().get(request).lowered_name("k") << '\n';
}
