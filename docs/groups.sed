# Doxygen's view of a header: it needs each group mark in a comment of its own.
s|/\*\* @} @name|/** @} */ /** @name|
s|@name \(.*\) @{ \*/|@name \1 */ /** @{ */|
