/* Reading a fraction, whatever locale the program has set. */
#ifndef ET_SYS_DECIMAL_H
#define ET_SYS_DECIMAL_H

/* All of `text` as a number, with a point or with the locale's own mark. 0 if it is no number. */
double et_parse_fraction(const char *text);

#endif
