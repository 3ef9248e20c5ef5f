AC_PREREQ([2.71])
AC_INIT([nestd], [0.1.0])
AC_CONFIG_SRCDIR([proto/nest.proto])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR

# When make reruns automake, nothing adds the scripts that libtool needs. Only copy them: libtoolize
# expands this file, so calling it from here would recurse without end.
m4_syscmd([from=$(dirname "$(command -v libtoolize)")/../share/libtool/build-aux
           test -f build-aux/ltmain.sh || ! test -d build-aux ||
               cp "$from/ltmain.sh" "$from/config.guess" "$from/config.sub" build-aux/])
LT_INIT([disable-static])

AC_SEARCH_LIBS([sqrt], [m])

AC_PATH_PROG([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; install protobuf-c-compiler])])

PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.4])
PKG_CHECK_MODULES([LIBCONFIG], [libconfig >= 1.5])
PKG_CHECK_MODULES([LIBEVENT], [libevent >= 2.1])
PKG_CHECK_MODULES([HTTP], [libmicrohttpd >= 0.9.75 gnutls >= 3.6])
AC_CHECK_LIB([wslay], [wslay_event_context_server_init], [AC_SUBST([WSLAY_LIBS], [-lwslay])],
             [AC_MSG_ERROR([wslay is missing; install libwslay-dev])])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([JOSE], [jose >= 11])
PKG_CHECK_MODULES([LIBCRYPTO], [libcrypto >= 3.0])
PKG_CHECK_MODULES([SODIUM], [libsodium])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.37])
PKG_CHECK_MODULES([UTF8PROC], [libutf8proc])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [],
                  [AC_MSG_WARN([Check is missing, so make check will not work])])
PKG_CHECK_MODULES([ENET], [libenet >= 1.3.17], [],
                  [AC_MSG_WARN([ENet is missing, so make check will not work])])

AC_ARG_WITH([systemd], [AS_HELP_STRING([--without-systemd], [do not report readiness to systemd])])
AS_IF([test "$with_systemd" != no],
      [PKG_CHECK_MODULES([SYSTEMD], [libsystemd],
                         [AC_DEFINE([HAVE_SYSTEMD], [1], [Define if libsystemd is there.])],
                         [AS_IF([test "$with_systemd" = yes],
                                [AC_MSG_ERROR([libsystemd is missing; install libsystemd-dev])])])])

AC_ARG_WITH([postgres], [AS_HELP_STRING([--without-postgres], [leave out the PostgreSQL store])])
AS_IF([test "$with_postgres" != no],
      [PKG_CHECK_MODULES([LIBPQ], [libpq >= 14], [with_postgres=yes],
                         [AS_IF([test "$with_postgres" = yes],
                                [AC_MSG_ERROR([libpq is missing; install libpq-dev])],
                                [AC_MSG_WARN([libpq-dev is missing, so PostgreSQL is left out])])])])
LIBPQ_CFLAGS=$(echo " $LIBPQ_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_POSTGRES], [test "$with_postgres" = yes])

AC_ARG_WITH([lua], [AS_HELP_STRING([--without-lua], [leave out mods])])
AS_IF([test "$with_lua" != no],
      [PKG_CHECK_MODULES([LUA], [lua5.4], [with_lua=yes],
                         [AS_IF([test "$with_lua" = yes],
                                [AC_MSG_ERROR([Lua 5.4 is missing; install liblua5.4-dev])],
                                [AC_MSG_WARN([liblua5.4-dev is missing, so mods are left out])])])])
LUA_CFLAGS=$(echo " $LUA_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_LUA], [test "$with_lua" = yes])

AC_ARG_ENABLE([nestplay], [AS_HELP_STRING([--disable-nestplay], [do not build the playable client])])
m4_define([nestplay_needs], [nestplay needs libsdl2-dev and libpango1.0-dev])
AS_IF([test "$enable_nestplay" != no],
      [PKG_CHECK_MODULES([NESTPLAY], [sdl2 >= 2.0.18 pangocairo >= 1.50],
                         [enable_nestplay=yes],
                         [AS_IF([test "$enable_nestplay" = yes], [AC_MSG_ERROR([nestplay_needs])],
                                [AC_MSG_WARN([nestplay_needs, so it is left out])])])])
dnl As system headers, SDL's are spared our warnings.
NESTPLAY_CFLAGS=$(echo " $NESTPLAY_CFLAGS" | sed 's/ -I/ -isystem /g')
dnl We use none of the processor's intrinsics, whose headers are most of what SDL.h includes.
for header in IMMINTRIN MMINTRIN XMMINTRIN EMMINTRIN PMMINTRIN ARM_NEON; do
    NESTPLAY_CFLAGS="$NESTPLAY_CFLAGS -DSDL_DISABLE_${header}_H"
done
AM_CONDITIONAL([BUILD_NESTPLAY], [test "$enable_nestplay" = yes])

AC_ARG_WITH([systemdsystemunitdir],
            [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
                            [where the units go @<:@PREFIX/lib/systemd/system@:>@])],
            [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_ARG_WITH([sysctldir],
            [AS_HELP_STRING([--with-sysctldir=DIR],
                            [where the kernel setting goes @<:@PREFIX/lib/sysctl.d@:>@])],
            [], [with_sysctldir='${prefix}/lib/sysctl.d'])
AC_SUBST([sysctldir], [$with_sysctldir])

dnl The manual pages are made by running the programs.
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

AC_ARG_ENABLE([fuzz], [AS_HELP_STRING([--enable-fuzz],
                                      [add the fuzz targets to make check; see docs/testing.md])])
AM_CONDITIONAL([BUILD_FUZZ], [test "$enable_fuzz" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile client/nestclient.pc])
AC_OUTPUT
