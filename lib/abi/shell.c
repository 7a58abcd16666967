/* On macOS libevent holds no code, but the archiver there refuses a library with no object. */
const char et_shell = 0;
