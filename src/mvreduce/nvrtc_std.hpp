// The little that device headers use of the standard library, which NVRTC does not have. libcu++
// has it all, but any one of its headers takes NVRTC a second, which is twice what a kernel takes.
#pragma once

#ifdef __CUDACC_RTC__
namespace mvr::std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;
using ::size_t;

using ::acos, ::asin, ::atan, ::atan2, ::ceil, ::copysign, ::cos, ::cosh, ::exp, ::expm1, ::fabs,
    ::floor, ::isfinite, ::isinf, ::isnan, ::ldexp, ::log, ::log10, ::log1p, ::log2, ::pow, ::rint,
    ::signbit, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;

template <class T>
struct numeric_limits;
template <>
struct numeric_limits<double> {
  static constexpr double infinity() { return __builtin_bit_cast(double, 0x7ff0000000000000); }
  static constexpr double quiet_NaN() { return __builtin_bit_cast(double, 0x7ff8000000000000); }
};

template <class T, T Value>
struct integral_constant {
  static constexpr T value = Value;
  constexpr operator T() const { return Value; }
};

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;
template <class T>
inline constexpr bool is_class_v = __is_class(T);
template <class T>
inline constexpr bool is_empty_v = __is_empty(T);
template <class T>
inline constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;

template <class...>
using void_t = void;
template <class T>
T &&declval();
template <class T>
T by_value(T);
template <class T>
using decay_t = decltype(by_value(declval<T>()));
template <class T>
T pointed_to(const T *);
template <class T>
using remove_const_t = decltype(pointed_to(declval<T *>()));

// Only integers have a remainder.
template <class T, class = void>
inline constexpr bool is_integral_v = false;
template <class T>
inline constexpr bool is_integral_v<T, decltype(void(declval<T>() % 1))> = true;

template <bool Condition, class IfTrue, class IfFalse>
struct conditional {
  using type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct conditional<false, IfTrue, IfFalse> {
  using type = IfFalse;
};
template <bool Condition, class IfTrue, class IfFalse>
using conditional_t = typename conditional<Condition, IfTrue, IfFalse>::type;

template <bool Condition, class T>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool Condition, class T = void>
using enable_if_t = typename enable_if<Condition, T>::type;

}  // namespace mvr::std

using mvr::std::int16_t;  // as generated code spells the integers of real fixed point
#endif
