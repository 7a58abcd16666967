# usage: sh forward.sh LIBRARY.la...
# Prints a .def file that forwards each public export of these DLLs.
set -eu
echo EXPORTS
for library; do
	dll=$(sed -n "s/^dlname='\(.*\)'/\1/p" "$library")
	[ -n "$dll" ] || continue # A build without DLLs
	$OBJDUMP -p ".libs/$dll" | sed -n '/^\[Ordinal\/Name Pointer\] Table/,/^$/s/^	\[.* //p' |
		grep -v '^et_' | sed -e "s/.*/& = \"${dll%.dll}.&\"/" -e '/^[^ ]*_current_base_ /s/$/ DATA/'
done
