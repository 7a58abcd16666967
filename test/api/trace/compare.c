#include "program.h"
#include "support/test.h"
#include "support/traces.h"

TEST(random_programs_leave_the_same_traces_on_both_libraries)
{
	compare_traces(play_program);
}
END_TEST
