#pragma once

#include <elf.h>

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace jitcast {

/// The GNU build ID in an ELF note segment, in hexadecimal. Empty if there is none.
inline std::string build_id_in_notes(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (std::size_t offset = 0; lies_in(notes, offset, sizeof(Elf64_Nhdr));) {
    const auto note = header_at<Elf64_Nhdr>(notes, offset);
    const std::size_t name = offset + sizeof note;
    const std::size_t value = name + padded(note.n_namesz);
    if (!lies_in(notes, value, note.n_descsz)) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(name, 3) == "GNU") {
      constexpr std::string_view Digits = "0123456789abcdef";
      std::string id;
      for (const char c : notes.substr(value, note.n_descsz))
        id += {Digits[static_cast<unsigned char>(c) / 16U], Digits[static_cast<unsigned char>(c) % 16U]};
      return id;
    }
    offset = value + padded(note.n_descsz);
  }
  return {};
}

}  // namespace jitcast
