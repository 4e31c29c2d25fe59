#include "base/build_id.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/elf_notes.hpp"
#include "base/file.hpp"

namespace jitcast {

std::string read_build_id(const std::string& path) {
  constexpr std::size_t MaxNotes = 1 << 16;
  const File file(path, O_RDONLY);
  const auto header = header_at<Elf64_Ehdr>(file.read_at(0, sizeof(Elf64_Ehdr)), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  const std::string table = file.read_at(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Phdr)) {
    const auto segment = header_at<Elf64_Phdr>(table, at);
    if (segment.p_type != PT_NOTE) continue;
    std::string id = build_id_in_notes(file.read_at(segment.p_offset, std::min(segment.p_filesz, MaxNotes)));
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace jitcast
