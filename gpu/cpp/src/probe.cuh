// Turns the type of each of a kernel's parameters into a number, for `static_assert`s to compare.
// `signature.rs` makes the same numbers from the Rust types.
namespace warplab_probe {

template <class T> constexpr int whole = (T(-1) < T(0) ? 100 : 200) + sizeof(T);

// Of a struct, only the size is known.
template <class T> constexpr int code = 1000 + sizeof(T);
template <class T> constexpr int code<const T> = code<T>;
template <class T> constexpr int code<volatile T> = code<T>;
template <class T> constexpr int code<const volatile T> = code<T>;
// Of a struct behind a pointer, not even that.
template <class T> constexpr int code<T*> = 1000000 + (code<T> > 1000 && code<T> < 1000000 ? 0 : code<T>);
template <class T> constexpr int code<const T*> = -code<T*>;
template <> constexpr int code<void> = 1;
template <> constexpr int code<bool> = 401;
template <> constexpr int code<float> = 304;
template <> constexpr int code<double> = 308;
template <> constexpr int code<char> = whole<char>;
template <> constexpr int code<signed char> = whole<signed char>;
template <> constexpr int code<unsigned char> = whole<unsigned char>;
template <> constexpr int code<short> = whole<short>;
template <> constexpr int code<unsigned short> = whole<unsigned short>;
template <> constexpr int code<int> = whole<int>;
template <> constexpr int code<unsigned> = whole<unsigned>;
template <> constexpr int code<long> = whole<long>;
template <> constexpr int code<unsigned long> = whole<unsigned long>;
template <> constexpr int code<long long> = whole<long long>;
template <> constexpr int code<unsigned long long> = whole<unsigned long long>;

// The code of a function's parameter number `N`, or 0 if it has no such parameter.
template <class Function, int N> constexpr int warplab_code_of = 0;
template <class First, class... Rest, int N>
constexpr int warplab_code_of<void(First, Rest...), N> = N == 0 ? code<First> : warplab_code_of<void(Rest...), N - 1>;

}  // namespace warplab_probe
