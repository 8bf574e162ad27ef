// What a generated kernel body and the skeletons that run it know of each other.
//
// A body loads one element of each vector, applies INFUNC, stores what that has written, and adds
// its terms to the sums. In a functor whose parameters are Site[...], an element is a whole site,
// and has several components. The skeleton decides where elements and sums are, and gives the body
// two functions:
//
//   element(vector)    the components of this element of a vector, as something to index. For a
//                      gathered vector it is the field, whose site(i) is as in gathered.hpp.
//   sums(term, value)  takes the value of a term
#pragma once

#include <mvreduce/detail/abi/record.hpp>
#include <mvreduce/detail/numeric/reducers.hpp>
#include <mvreduce/order.hpp>

namespace mvr::functors {

enum class Access { none, in, out, inout, gathered };

// The format of a vector whose elements simply follow one another.
template <class T>
using Consecutive = detail::Element<T, 1, 1, 1, false, false>;

// A vector parameter. INFUNC sees its elements as T, and `Stored` says how they lie in memory. A
// parameter that is a Site[...] has the lengths of its axes too, of which it has at least one.
template <int Number, Access How, class T, class Stored = Consecutive<T>, int... Lengths>
struct Vector : Position<Number> {
  using Value = T;
  using Format = Stored;
  template <template <int...> class Of>
  using WithLengths = Of<Lengths...>;
  static constexpr bool reads = How == Access::in || How == Access::inout;
  static constexpr bool writes = How == Access::out || How == Access::inout;
  static constexpr bool is_gathered = How == Access::gathered;
  static constexpr bool is_site = sizeof...(Lengths) > 0;
  static constexpr int components = (1 * ... * Lengths);
  static constexpr bool is_grouped = Format::order().is_grouped();
  static constexpr bool has_scales = Format::order().has_scales;
};

// What INFUNC gives to one reduction. The generator derives a type from this whose in(accumulator)
// is that reduction's reducer, and whose Computed is float if the arithmetic is. The reduction goes
// over the vector, or if IsOfSite over each site.
template <int Number, class T, bool IsIndexed = false, bool IsOfSite = false>
struct Term : Position<Number> {
  using Value = T;
  static constexpr bool is_indexed = IsIndexed, is_of_site = IsOfSite;
  // The first is set for a complex product or its real part, and the second for abs2 of a complex
  // number. The member `factors` of At then gets the two factors, or that number.
  static constexpr bool is_product = false, is_abs2 = false;
};

// A generated functor derives from this, and defines the members in which it differs.
struct Defaults {
  static constexpr int site = 1;   // the elements that one thread must take together
  static constexpr int reals = 0;  // the real sums that make up its sums of arrays
  static constexpr bool takes_sites = false, reduces_sites = false, projects = false;
  static constexpr bool is_conditional = false, is_ordered = false, uses_index = false;
  static constexpr bool finalises_with_coefficients = false, has_block_form = false;
  static constexpr bool is_componentwise = false;   // it never mixes the components of a site
  static constexpr bool has_unusual_cases = false;  // it has is_usual(coefficients, at)
  static constexpr int scales = 0;  // the values that it rounds to fixed point and reads back
  static constexpr int gathered_entries =
      0;  // if it has any, it has gather(element, coefficients, at)
  // If it has loops: the places of their values. It then has what struct_members.j2 calls `loops`.
  static constexpr int held_places = 0;
  static constexpr bool has_short_body = false;  // a copy of it for each lane compiles quickly
  static constexpr bool fuses = false;           // it has fused multiply-adds

  using Vectors = List<>;
  using TermList = List<>;

  struct NoNumbers {
    static constexpr int size = 0;
    template <class Visit>
    MVR_INLINE void each(const Visit & /*visit*/) const {}
  };
  using Coefficients = NoNumbers;
  using Results = NoNumbers;

  // What INFUNC knows of its element besides the values.
  struct At {
    std::int64_t index;
    // A skeleton may set this if is_usual() holds: no coefficient that is tested for 0 is 0, and no
    // vector is aliased. The compiler can then take those conditions out of its loop.
    bool is_usual;
  };

  // Notes in `at` for which pairs of vectors are_same(x, y) holds, where that matters.
  template <class AnyAt, class Test>
  MVR_INLINE static void find_aliases(AnyAt & /*at*/, const Test & /*are_same*/) {}

  // The condition of only_if.
  template <class AnyCoefficients>
  MVR_INLINE static bool is_live(AnyCoefficients /*coefficients*/) {
    return true;
  }
};

// A site as INFUNC sees it. Indexing gives its old components, and the new ones go to `stored`.
template <class V, class Components>
struct SiteValue {
  static constexpr int size = V::components;

  MVR_INLINE explicit SiteValue(const Components &components) : components(components) {}
  MVR_INLINE typename V::Value operator[](int c) const { return components[c]; }

  Components components;
  typename V::Value stored[V::writes ? V::components : 1];
};

template <class V, class Element>
MVR_INLINE auto load([[maybe_unused]] const Element &element) {
  if constexpr (V::is_gathered) {
    return element(V());
  } else if constexpr (V::is_site) {
    return SiteValue<V, decltype(element(V()))>(element(V()));
  } else if constexpr (V::reads) {
    return element(V())[0];
  } else {
    return typename V::Value{};
  }
}

template <class... T>
MVR_INLINE void discard(const T &.../*values*/) {}

template <int First, int End, class Value>
MVR_INLINE void store_components(const Value &value) {
  if constexpr (End - First == 1) {
    value.components[First] = value.stored[First];
  } else {
    store_components<First, (First + End) / 2>(value);
    store_components<(First + End) / 2, End>(value);
  }
}

template <class V, class Element, class Value>
MVR_INLINE void store(const Element &element, const Value &value) {
  if constexpr (V::is_site) {
    store_components<0, V::components>(value);  // a loop here would keep the CPU's from vectorising
  } else {
    element(V())[0] = value;
  }
}

template <class T, class Sums, class Value>
MVR_INLINE void add(const Sums &sums, Value value) {
  sums(T(), value);
}

// Gives a term to its reducer in `run`. `position` counts the run's terms, and `index` the
// vector's.
template <class T, class Run, class Value>
MVR_INLINE void put(Run &run, int position, Value value, [[maybe_unused]] std::int64_t index) {
  if constexpr (T::is_indexed) {
    reducers::put(T::in(run), position, value, index);
  } else {
    reducers::put(T::in(run), position, value);
  }
}

// The results of a vector of `n` elements, from its whole accumulator.
template <class F, class Accumulator>
MVR_INLINE typename F::Results finalised(typename F::Coefficients coefficients,
                                         const Accumulator &accumulator, std::int64_t n) {
  typename F::Results results;
  if constexpr (F::reals > 0) {
    double sums[F::reals];
    for (int i = 0; i < F::reals; ++i) sums[i] = accumulator.sums[i].value();
    F::finalise(coefficients, accumulator, sums, n, results);
  } else if constexpr (F::Results::size > 0) {
    F::finalise(coefficients, accumulator, nullptr, n, results);
  }
  return results;
}

}  // namespace mvr::functors
