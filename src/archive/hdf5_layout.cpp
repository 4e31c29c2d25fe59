// The names in the comments are those of the HDF5 File Format Specification.

#include "archive/hdf5_layout.hpp"

#include "base/encoding.hpp"

namespace jitcast {
namespace {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr U64 NoAddress = ~U64{0};
constexpr U64 SuperblockSize = 96;

enum class Message : U16 {
  Dataspace = 1,
  LinkInfo,
  Datatype,
  FillValue = 5,
  Link,
  Layout = 8,
  GroupInfo = 10
};

/// Version 1.
class ObjectHeader {
 public:
  void add(Message type, std::string data) {
    data.resize((data.size() + 7) / 8 * 8);
    messages_ += encode(type, static_cast<U16>(data.size()), U32{0}) + data;
    ++count_;
  }
  [[nodiscard]] std::string bytes() const {
    return encode(U8{1}, U8{0}, count_, U32{1}, static_cast<U32>(messages_.size()), U32{0}) + messages_;
  }

 private:
  std::string messages_;
  U16 count_ = 0;
};

template <class... Sizes>
std::string dataspace(Sizes... sizes) {
  return encode(U8{1}, U8{sizeof...(sizes)}, U16{0}, U32{0}, U64{sizes}...);
}

/// Class 0, fixed-point: unsigned and little-endian.
std::string unsigned_type(U32 bytes) { return encode(U32{0x10}, bytes, U16{0}, static_cast<U16>(8 * bytes)); }

/// Class 3, string: UTF-8 that ends in a NUL.
std::string string_type(U64 bytes) { return encode(U32{0x1013}, static_cast<U32>(bytes)); }

std::string header_of(const Dataset& dataset, U64 base) {
  ObjectHeader header;
  U64 size = dataset.extent.size;
  switch (dataset.type) {
    case Dataset::Type::Bytes:
      header.add(Message::Dataspace, dataspace(size));
      header.add(Message::Datatype, unsigned_type(1));
      break;
    case Dataset::Type::Text:
      header.add(Message::Dataspace, dataspace());
      header.add(Message::Datatype, string_type(++size));
      break;
    case Dataset::Type::Table:
      header.add(Message::Dataspace, dataspace(size / 8 / dataset.columns, dataset.columns));
      header.add(Message::Datatype, unsigned_type(8));
      break;
  }
  // Version 2: allocated late, filled only if a value is set, and none is.
  header.add(Message::FillValue, encode(U8{2}, U8{2}, U8{2}, U8{0}));
  // Version 3, contiguous.
  header.add(Message::Layout,
             encode(U8{3}, U8{1}, size == 0 ? NoAddress : dataset.extent.offset - base, size));
  return header.bytes();
}

/// Version 0, with addresses and lengths of 8 bytes and HDF5's default B-tree ranks.
std::string superblock(U64 base, U64 file_size, U64 root) {
  return "\x89HDF\r\n\x1a\n" + encode(U32{0}, U8{0}, U8{8}, U8{8}, U8{0}, U16{4}, U16{16}, U32{0}) +
         encode(base, NoAddress, file_size, NoAddress) + encode(U64{0}, root, U64{0}, U64{0}, U64{0});
}

}  // namespace

std::string hdf5_metadata(std::uint64_t at, std::span<const Dataset> datasets, std::uint64_t file_size) {
  ObjectHeader root;
  root.add(Message::LinkInfo, encode(U16{0}, NoAddress, NoAddress));
  root.add(Message::GroupInfo, encode(U16{0}));
  std::string headers;
  for (const Dataset& dataset : datasets) {
    std::string link = encode(U8{1}, U8{0}, static_cast<U8>(dataset.name.size()));
    link.append(dataset.name).append(encode(U64{SuperblockSize + headers.size()}));
    root.add(Message::Link, std::move(link));
    headers += header_of(dataset, at);
  }
  return superblock(at, file_size, SuperblockSize + headers.size()) + headers + root.bytes();
}

}  // namespace jitcast
