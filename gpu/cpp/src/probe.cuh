// Turns the type of each of a function's parameters into a number, which the lab reads back.
// `signature.rs` makes the same numbers from the Rust types.
namespace warplab_probe {

template <class T> constexpr int whole = (T(-1) < T(0) ? 100 : 200) + sizeof(T);

// Of a struct, only the size is known.
template <class T> constexpr int code = 1000 + sizeof(T);
template <class T> constexpr int code<const T> = code<T>;
template <class T> constexpr int code<volatile T> = code<T>;
template <class T> constexpr int code<const volatile T> = code<T>;
// Of a struct behind a pointer, not even that.
template <class T>
constexpr int code<T*> = 1000000 + (code<T> > 1000 && code<T> < 1000000 ? 0 : code<T>);
template <class T> constexpr int code<const T*> = -code<T*>;
template <class R, class... P> constexpr int code<R (*)(P...)> = 500 + sizeof...(P);
template <class T> constexpr int code<T&> = 2;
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

// The codes of a function's result and of its parameters, and then 0. What is no function has only the 0.
template <class Other> struct warplab_codes {
    int warplab_values[1] = {0};
};
template <class R, class... P> struct warplab_codes<R(P...)> {
    int warplab_values[sizeof...(P) + 2] = {code<R>, code<P>..., 0};
};
template <class R, class... P> struct warplab_codes<R(P...) noexcept> : warplab_codes<R(P...)> {};

}  // namespace warplab_probe
