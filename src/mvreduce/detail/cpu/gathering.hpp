// How a CPU kernel gathers. It first copies the entries that it needs, a site at a time, into rows
// like those of its other vectors. The loop that computes can then vectorise across the sites.
#pragma once

#include <mvreduce/detail/abi/gathered.hpp>
#include <mvreduce/detail/cpu/accessors.hpp>

namespace mvr::cpu {

// The room for one entry of one site, whatever its type.
inline constexpr int entry_bytes = 16;

// The entries that were gathered for one of `Sites` sites. It serves as a field and as its site.
template <class V, int Sites>
struct Staged {
  using Value = typename V::Value;

  template <int Entry>
  [[nodiscard]] MVR_INLINE auto place() const {
    using Part = typename Parts<Value>::Type;
    return SplitSite<Value, Sites>{
        reinterpret_cast<Part *>(rows + std::int64_t{Entry} * entry_bytes * Sites) + i}[0];
  }
  [[nodiscard]] MVR_INLINE Staged site(std::int64_t /*number*/) const { return *this; }
  template <int Entry>
  [[nodiscard]] MVR_INLINE Value at(int /*c*/) const {
    return place<Entry>();
  }

  char *rows;
  std::int64_t i;
};

// A field each of whose entries is copied to the rows when it is read.
template <class V, int Sites>
struct Staging {
  struct Site {
    template <int Entry>
    [[nodiscard]] MVR_INLINE typename V::Value at(int c) const {
      const typename V::Value value = from.template at<Entry>(c);
      to.template place<Entry>() = value;
      return value;
    }

    functors::GatheredSite<V> from;
    Staged<V, Sites> to;
  };

  [[nodiscard]] MVR_INLINE Site site(std::int64_t number) const { return {from.site(number), to}; }

  functors::GatheredField<V> from;
  Staged<V, Sites> to;
};

// Runs K::gather on each site. field(v, gathered field, i) gives what it is to read for site i.
template <class K, int Sites, class Field>
MVR_INLINE void gather_each(const Rows &rows, std::int64_t *outside, const Field &field) {
  const auto coefficients = coefficients_of<K>(rows.coefficients, rows.first_vector);
  const auto arguments = K::Vectors::map(
      [&](auto x) MVR_INLINE_LAMBDA { return rows.vectors[decltype(x)::position]; });
  typename K::At at = with_aliases<K>(rows);
  for (std::int64_t i = 0, length = rows.length; i < length; ++i) {
    at.own_site = rows.own_sites[i];
    const auto element = [&](auto x) MVR_INLINE_LAMBDA {
      using V = decltype(x);
      if constexpr (V::is_gathered) {
        const auto *first = static_cast<const char *>(arguments[x].data);
        const auto sites = static_cast<std::uint32_t>(arguments[x].pitch);
        return field(x, functors::GatheredField<V>{first, sites, outside + V::position}, i);
      } else {
        using Part = typename Parts<typename V::Value>::Type;
        return SplitSite<typename V::Value, Sites>{static_cast<Part *>(arguments[x].data) + i};
      }
    };
    K::gather(element, coefficients, at);
    asm("" : "+r"(i));  // so that the compiler does not try to vectorise this loop
  }
}

// Code::find_outside. The compiler drops every load that no site's number depends on.
template <class K, int Sites>
void find_outside(const Rows &rows, std::int64_t *outside) {
  std::int64_t found[K::Vectors::size];
  K::Vectors::each([&](auto x) MVR_INLINE_LAMBDA { found[x.position] = -1; });
  gather_each<K, Sites>(rows, found,
                        [](auto /*x*/, auto field, std::int64_t /*i*/)
                            MVR_INLINE_LAMBDA { return field; });
  K::Vectors::each([&](auto x) MVR_INLINE_LAMBDA { outside[x.position] = found[x.position]; });
}

// It is compiled once for all instruction sets, since it only moves numbers.
template <class K, int Sites>
MVR_OUT_OF_LINE void stage(const Rows &rows, char *__restrict to) {
  if (rows.length < Sites)
    std::memset(to, 0, std::size_t{K::gathered_entries} * entry_bytes * Sites);
  std::int64_t ignored[K::Vectors::size] = {};
  gather_each<K, Sites>(rows, ignored, [&](auto x, auto field, std::int64_t i) MVR_INLINE_LAMBDA {
    return Staging<decltype(x), Sites>{field, {to, i}};
  });
}

}  // namespace mvr::cpu
