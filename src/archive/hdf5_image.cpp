#include "archive/hdf5_image.hpp"

#include <hdf5.h>

#include <mutex>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

template <class Status>
Status check(Status status) {
  if (status < 0) throw Error(ErrorCode::System, "HDF5 cannot lay out an entry");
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

std::uint64_t write_dataset(hid_t file, const Dataset& dataset) {
  const std::string bytes(dataset.bytes);
  const hsize_t length = bytes.size();
  const Handle type(H5Tcopy(dataset.is_text ? H5T_C_S1 : H5T_STD_U8LE), H5Tclose);
  if (dataset.is_text) {
    check(H5Tset_size(type, bytes.size() + 1));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
  }
  const Handle space(dataset.is_text ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &length, nullptr),
                     H5Sclose);
  const Handle stored(H5Dcreate2(file, dataset.name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                      H5Dclose);
  check(H5Dwrite(stored, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.c_str()));
  const haddr_t offset = H5Dget_offset(stored);
  check(offset == HADDR_UNDEF ? -1 : 0);
  return offset;
}

}  // namespace

Hdf5Image make_hdf5_image(const std::vector<Dataset>& datasets) {
  // Most builds of HDF5 are not thread-safe.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);

  const Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose);
  check(H5Pset_fapl_core(access, 1 << 16, false));
  // HDF5 first tries to open the name on disk. Nothing can exist below /dev/null.
  const Handle file(H5Fcreate("/dev/null/jitcast.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access), H5Fclose);
  Hdf5Image image;
  for (const Dataset& dataset : datasets) image.offsets.push_back(write_dataset(file, dataset));
  check(H5Fflush(file, H5F_SCOPE_LOCAL));
  image.bytes.resize(static_cast<std::size_t>(check(H5Fget_file_image(file, nullptr, 0))));
  check(H5Fget_file_image(file, image.bytes.data(), image.bytes.size()));
  return image;
}

}  // namespace jitcast
