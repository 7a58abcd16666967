#include "event/config.h"

#include <string.h>

#include "event/timeout.h"
#include "sys/alloc.h"
#include "sys/env.h"
#include "sys/once.h"

static const struct event_config defaults = {
	.limit = { .min_priority = INT_MAX, .callbacks = INT_MAX, .interval_us = -1 },
};

static const struct {
	const char *variable;
	int flag;
	const char *avoided_method;
} switches[] = {
	{ "EVENT_NOEPOLL", 0, "epoll" },
	{ "EVENT_NOKQUEUE", 0, "kqueue" },
	{ "EVENT_NOPOLL", 0, "poll" },
	{ "EVENT_NOSELECT", 0, "select" },
	{ "EVENT_NOAFD", 0, "afd" },
	{ "EVENT_NOWIN32", 0, "win32" },
	{ "EVENT_PRECISE_TIMER", EVENT_BASE_FLAG_PRECISE_TIMER, NULL },
	{ "EVENT_EPOLL_USE_CHANGELIST", EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST, NULL },
	{ "EVENT_USE_SIGNALFD", EVENT_BASE_FLAG_USE_SIGNALFD, NULL },
};

struct event_config
et_config_resolve(const struct event_config *config)
{
	struct event_config resolved = config ? *config : defaults;
	if (resolved.flags & EVENT_BASE_FLAG_IGNORE_ENV)
		return resolved;

	for (size_t i = 0; i < ET_COUNT(switches); i++) {
		if (et_env(switches[i].variable) == NULL)
			continue;
		resolved.flags |= switches[i].flag;
		if (switches[i].avoided_method != NULL)
			event_config_avoid_method(&resolved, switches[i].avoided_method);
	}
	return resolved;
}

bool
et_config_allows(const struct event_config *config, int backend_index)
{
	unsigned features = et_backends[backend_index]->features & ET_PUBLIC_FEATURES;
	return !(config->avoided >> backend_index & 1) && !(config->required_features & ~features);
}

struct event_config *
event_config_new(void)
{
	struct event_config *config = et_malloc(sizeof *config);
	if (config != NULL)
		*config = defaults;
	return config;
}

void
event_config_free(struct event_config *config)
{
	et_free(config);
}

int
event_config_avoid_method(struct event_config *config, const char *method)
{
	if (config == NULL || method == NULL)
		return -1;
	for (int i = 0; et_backends[i] != NULL; i++)
		config->avoided |= (unsigned)(strcmp(et_backends[i]->name, method) == 0) << i;
	return 0;
}

int
event_config_require_features(struct event_config *config, int features)
{
	if (config == NULL)
		return -1;
	config->required_features = features;
	return 0;
}

int
event_config_set_flag(struct event_config *config, int flag)
{
	if (config == NULL)
		return -1;
	config->flags |= flag;
	return 0;
}

/* Only Windows has a use for the hint. */
int
event_config_set_num_cpus_hint(struct event_config *config, int cpus)
{
	return config ? 0 : -1;
}

int
event_config_set_max_dispatch_interval(struct event_config *config,
                                       const struct timeval *max_interval, int max_callbacks,
                                       int min_priority)
{
	if (config == NULL)
		return -1;
	config->limit = (struct et_dispatch_limit){
		.min_priority = min_priority,
		.callbacks = max_callbacks < 0 ? INT_MAX : max_callbacks,
		.interval_us = max_interval ? et_us_of(max_interval) : -1,
	};
	return 0;
}

static const char *method_names[8];

static void
list_methods(void)
{
	for (int i = 0; et_backends[i] != NULL; i++)
		method_names[i] = et_backends[i]->name;
}

const char **
event_get_supported_methods(void)
{
	static struct et_once once = ET_ONCE_INIT;
	et_once(&once, list_methods);
	return method_names;
}
