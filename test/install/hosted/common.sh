# For the tests that run a program on the shared libraries under a tool that stands in for libc.
skip() { echo "skipped: $(basename "$0"): $1" && exit 77; }
lib=$top_builddir/.libs
case "$CC $CFLAGS" in *-fsanitize*) skip "the libraries need a sanitizer" ;; esac
[ "$(uname)" = Linux ] || skip "it is for Linux"
[ -e "$lib/libevent_core.so" ] || skip "there are no shared libraries"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LD_LIBRARY_PATH="$lib"

# try_empty_program FLAG... builds and runs one.
try_empty_program() {
	echo 'int main(void) { return 0; }' | $CC $CFLAGS "$@" -x c -o "$scratch/empty" - &&
		"$scratch/empty"
}

# build NAME FLAG...
build() {
	name=$1
	shift
	$CC $CFLAGS -I"$top_srcdir/include" -I"$top_builddir/include" -o "$scratch/$name" \
		"$top_srcdir/test/install/hosted/$name.c" -L"$lib" "$@" -levent_core
}

try_empty_program || skip "the compiler's programs do not run here"
