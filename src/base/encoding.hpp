#pragma once

// The byte form of values, for hashing, for messages between ranks, and for an entry's header.
//
// Numbers are little-endian at their own width. Strings and containers follow a 64-bit length, so no two
// values share an encoding. A struct lists its members in `static auto fields(auto& self)`.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/digest.hpp"
#include "jitcast/error.hpp"

namespace jitcast {

static_assert(std::endian::native == std::endian::little,
              "the encoding copies numbers as they lie in memory");

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept HasFields = requires(T& value) {
  T::fields(value);
};

class Encoder {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  void reserve(std::size_t bytes) { bytes_.reserve(bytes); }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  template <Scalar T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(std::string_view text) {
    put(std::uint64_t{text.size()});
    bytes_.append(text);
  }
  template <HasFields T>
  void put(const T& value) {
    std::apply(*this, T::fields(value));
  }
  template <class T>
  void put(const std::shared_ptr<const T>& pointer) {
    put(pointer != nullptr);
    if (pointer) put(*pointer);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(std::uint64_t{items.size()});
    for (const T& item : items) put(item);
  }
  template <class T, std::size_t Size>
  void put(const std::array<T, Size>& items) {
    for (const T& item : items) put(item);
  }
  template <class Key, class Value, class Order>
  void put(const std::map<Key, Value, Order>& items) {
    put(std::uint64_t{items.size()});
    for (const auto& item : items) (*this)(item.first, item.second);
  }

  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  /// Throws Error if the bytes end early.
  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Error(ErrorCode::System, "an encoded value ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }
  template <Scalar T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }
  void get(std::string& text) { text = take(next<std::uint64_t>()); }
  template <HasFields T>
  void get(T& value) {
    std::apply(*this, T::fields(value));
  }
  template <class T>
  void get(std::shared_ptr<const T>& pointer) {
    pointer = next<bool>() ? std::make_shared<const T>(next<T>()) : nullptr;
  }
  template <class T>
  void get(std::vector<T>& items) {
    for (auto count = next<std::uint64_t>(); count > 0; --count) items.push_back(next<T>());
  }
  template <class T, std::size_t Size>
  void get(std::array<T, Size>& items) {
    for (T& item : items) get(item);
  }
  template <class Key, class Value, class Order>
  void get(std::map<Key, Value, Order>& items) {
    for (auto count = next<std::uint64_t>(); count > 0; --count) get(items[next<Key>()]);
  }

  std::string_view rest_;
};

template <class... Values>
std::string encode(const Values&... values) {
  Encoder encoder;
  encoder(values...);
  return encoder.take();
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  Decoder decoder(bytes);
  decoder(value);
  return value;
}

template <class... Values>
Digest digest_of(const Values&... values) {
  return Digest::of(encode(values...));
}

}  // namespace jitcast
