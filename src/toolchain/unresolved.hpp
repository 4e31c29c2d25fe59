#pragma once

#include <string_view>

namespace jitcast {

/// Throws an Error that names each symbol which the code uses and nothing defines. The tools only warn of a
/// variable, and say nothing at all when they write PTX. `ptx` may be empty; `joined` names what was joined.
void refuse_unresolved(std::string_view log, std::string_view ptx, std::string_view joined);

}  // namespace jitcast
