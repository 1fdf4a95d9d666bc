AC_INIT([tracekeep], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([base/error.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.74 gio-2.0 libusb-1.0 libzstd zlib sqlite3 inih libelf
                           libdw capstone libmicrohttpd gnutls jansson libftdi1 libsystemd])
dnl Only their headers are used here: the program loads these when it needs them.
PKG_CHECK_MODULES([SIGROK], [libsigrok >= 0.5 libzip])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.84])
curl_library=`$PKG_CONFIG --variable=libdir libcurl | tr -d '\n'`/libcurl.so
AC_CHECK_TOOL([OBJDUMP], [objdump])
curl_soname=`$OBJDUMP -p "$curl_library" 2>/dev/null | sed -n 's/^ *SONAME *//p'`
AC_DEFINE_UNQUOTED([CURL_SONAME], ["${curl_soname:-libcurl.so.4}"], [Debian has one for each TLS library])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([log10], [m])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [], [AC_MSG_ERROR([install libiberty-dev])])

dnl Warnings in a library's headers are not ours to fix.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS $SIGROK_CFLAGS $CURL_CFLAGS" | sed 's/ -I/ -isystem /g'`

dnl Only "make check" needs these, so a missing one does not stop a user's build.
PKG_CHECK_MODULES([TEST_DEPS], [cmocka umockdev-1.0], [],
                  [AC_MSG_NOTICE([make check will need cmocka and umockdev])])
TEST_DEPS_CFLAGS=`echo " $TEST_DEPS_CFLAGS" | sed 's/ -I/ -isystem /g'`

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
                                            [build with ASan and UBSan, or with TSan])])
dnl The static runtimes let a sanitized program start behind umockdev's preloaded library.
AS_CASE([$enable_sanitizers],
        [yes], [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"
                SANITIZER_CFLAGS="$SANITIZER_CFLAGS -fno-omit-frame-pointer -static-libasan -static-libubsan"],
        [thread], [SANITIZER_CFLAGS="-fsanitize=thread -static-libtsan"],
        [no|""], [],
        [AC_MSG_ERROR([--enable-sanitizers takes no value, or thread])])
AM_CONDITIONAL([THREAD_SANITIZER], [test "$enable_sanitizers" = thread])
AC_SUBST([SANITIZER_CFLAGS])

AM_CONDITIONAL([NATIVE], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
