# A project that builds Eventail's tarball for itself, and links it statically:
#   cmake -B build -DEVENTAIL_TARBALL=/path/to/eventail-VERSION.tar.gz && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(hello C)

# Eventail is built once, while CMake configures, so that find_package can see it.
include(FetchContent)
FetchContent_Declare(eventail URL "${EVENTAIL_TARBALL}")
FetchContent_MakeAvailable(eventail)
set(eventail_prefix "${eventail_BINARY_DIR}/prefix")
if(NOT EXISTS "${eventail_prefix}/lib/cmake" OR
		"${eventail_SOURCE_DIR}" IS_NEWER_THAN "${eventail_prefix}/lib/cmake/libevent/LibeventConfig.cmake")
	cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
	execute_process(WORKING_DIRECTORY "${eventail_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY
		COMMAND "${eventail_SOURCE_DIR}/configure" --quiet "--prefix=${eventail_prefix}"
			"--libdir=${eventail_prefix}/lib" --disable-shared --disable-libev --disable-samples
			"CC=${CMAKE_C_COMPILER}" "CFLAGS=-O2 ${CMAKE_C_FLAGS}")
	execute_process(WORKING_DIRECTORY "${eventail_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY
		COMMAND make -s -j${cores} install OUTPUT_QUIET)
endif()
find_package(Libevent REQUIRED COMPONENTS core extra PATHS "${eventail_prefix}" NO_DEFAULT_PATH)

add_executable(hello ../hello.c)
target_link_libraries(hello libevent::core)
