// Whether two types are passed alike: as numbers of one size, as pointers, or as such functions.
#include <cstddef>
#include <type_traits>

template <class A, class B>
constexpr bool same_shape = sizeof(A) == sizeof(B) &&
                            std::is_pointer_v<A> == std::is_pointer_v<B> &&
                            std::is_floating_point_v<A> == std::is_floating_point_v<B>;

template <> constexpr bool same_shape<void, void> = true;

template <class R, class... A, class S, class... B>
constexpr bool same_shape<R (*)(A...), S (*)(B...)> = (same_shape<R, S> && ... && same_shape<A, B>);
