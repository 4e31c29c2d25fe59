#include "archive/upkeep/hdf5_check.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <sys/mman.h>

#include <cstring>
#include <string>

#include "archive/user_block.hpp"
#include "base/file.hpp"

namespace jitcast::upkeep {
namespace {

/// Not damage, which would be repaired: libhdf5 also fails for reasons of its own, such as $HDF5_DRIVER.
BadFile refusal(std::string_view why) {
  return {Trouble::Unavailable,
          fmt::format("passes its checksums, but {}; check the HDF5 library and any HDF5_ variable", why)};
}

template <class Status>
Status check(Status status) {
  if (status < 0) throw refusal("HDF5 cannot read it");
  return status;
}

class Handle {
 public:
  Handle(hid_t id, herr_t (*close)(hid_t)) : id_(check(id)), close_(close) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { close_(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
  herr_t (*close_)(hid_t);
};

/// As long as the file, since HDF5 insists on that. Only the front takes up memory.
class Image {
 public:
  Image(std::string_view front, std::size_t size)
      : size_(size),
        bytes_(::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (bytes_ == MAP_FAILED) throw_errno("cannot map", "a file for HDF5");
    if (::mprotect(bytes_, front.size(), PROT_READ | PROT_WRITE) != 0)
      throw_errno("cannot map", "a file for HDF5");
    std::memcpy(bytes_, front.data(), front.size());
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() { ::munmap(bytes_, size_); }

  /// With callbacks that keep HDF5 from copying it.
  void lend_to(hid_t access) const {
    using Operation = H5FD_file_image_op_t;
    H5FD_file_image_callbacks_t callbacks{};
    callbacks.image_malloc = [](std::size_t, Operation, void* bytes) { return bytes; };
    callbacks.image_memcpy = [](void* to, const void*, std::size_t, Operation, void*) { return to; };
    callbacks.image_free = [](void*, Operation, void*) { return herr_t{0}; };
    callbacks.udata_copy = [](void* bytes) { return bytes; };
    callbacks.udata_free = [](void*) { return herr_t{0}; };
    callbacks.udata = bytes_;
    check(H5Pset_fapl_core(access, 1, false));
    check(H5Pset_file_image_callbacks(access, &callbacks));
    check(H5Pset_file_image(access, bytes_, size_));
  }

 private:
  std::size_t size_;
  void* bytes_;
};

void check_dataset(hid_t file, const Dataset& dataset, std::string_view front) {
  const Handle stored(H5Dopen2(file, std::string(dataset.name).c_str(), H5P_DEFAULT), H5Dclose);
  const Handle type(H5Dget_type(stored), H5Tclose);
  const Handle space(H5Dget_space(stored), H5Sclose);
  const Extent extent{dataset.extent.offset,
                      dataset.extent.size + (dataset.type == Dataset::Type::Text ? 1 : 0)};
  bool agrees = static_cast<std::uint64_t>(check(H5Sget_simple_extent_npoints(space))) * H5Tget_size(type) ==
                extent.size;
  if (agrees && extent.size > 0 && extent.lies_within(front.size())) {
    std::string bytes(extent.size, '\0');
    check(H5Dread(stored, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
    agrees = bytes == front.substr(extent.offset, extent.size);
  } else if (agrees && extent.size > 0) {
    agrees = H5Dget_offset(stored) == extent.offset;
  }
  if (!agrees) throw refusal(fmt::format("HDF5 and its header disagree on /{}", dataset.name));
}

}  // namespace

void check_with_hdf5(std::string_view front, std::uint64_t file_size, std::span<const Dataset> datasets) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Image image(front, file_size);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose);
  image.lend_to(access);
  // HDF5 first makes sure that the name is not on disk. Nothing can exist below /dev/null.
  const Handle file(H5Fopen("/dev/null/jitcast.h5", H5F_ACC_RDONLY, access), H5Fclose);
  for (const Dataset& dataset : datasets) check_dataset(file, dataset, front);
}

}  // namespace jitcast::upkeep
