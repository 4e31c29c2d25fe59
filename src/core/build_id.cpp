#include "core/build_id.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/file.hpp"

namespace jitcast {
namespace {

template <class Struct>
std::optional<Struct> struct_at(std::string_view bytes, std::size_t offset) {
  if (offset + sizeof(Struct) > bytes.size()) return std::nullopt;
  Struct value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::size_t padded(std::size_t size) { return (size + 3) / 4 * 4; }

}  // namespace

std::string build_id_in_notes(std::string_view notes) {
  std::size_t offset = 0;
  while (const auto note = struct_at<Elf64_Nhdr>(notes, offset)) {
    const std::size_t name = offset + sizeof(Elf64_Nhdr);
    const std::size_t value = name + padded(note->n_namesz);
    if (value + note->n_descsz > notes.size()) break;
    if (note->n_type == NT_GNU_BUILD_ID && notes.substr(name, 3) == "GNU") {
      std::string id;
      for (const char c : notes.substr(value, note->n_descsz)) {
        id += fmt::format("{:02x}", static_cast<unsigned char>(c));
      }
      return id;
    }
    offset = value + padded(note->n_descsz);
  }
  return {};
}

std::string read_build_id(const std::string& path) {
  constexpr std::size_t MaxNotes = 1 << 16;
  const File file(path, O_RDONLY);
  const auto header = struct_at<Elf64_Ehdr>(file.read_at(0, sizeof(Elf64_Ehdr)), 0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  const std::string table = file.read_at(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t at = 0; const auto segment = struct_at<Elf64_Phdr>(table, at); at += sizeof(Elf64_Phdr)) {
    if (segment->p_type != PT_NOTE) continue;
    std::string id =
        build_id_in_notes(file.read_at(segment->p_offset, std::min(segment->p_filesz, MaxNotes)));
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace jitcast
