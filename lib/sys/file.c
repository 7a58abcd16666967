#include "sys/file.h"

bool
et_file_is(int file, const struct et_file_identity *identity)
{
	struct et_file_identity now = { 0 };
	return et_file_identify(file, &now) == 0 && now.device == identity->device &&
	       now.number == identity->number;
}
