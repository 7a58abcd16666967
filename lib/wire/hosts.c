#include "wire/hosts.h"

bool
et_hosts_next(struct et_hosts_reader *reader, struct et_span *name)
{
	while (reader->names.len == 0 || !et_config_take_word(&reader->names, name)) {
		if (!et_config_take_line(&reader->text, '#', &reader->names))
			return false;
		et_config_take_word(&reader->names, &reader->address);
	}
	return true;
}
