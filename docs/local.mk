EXTRA_DIST += %D%/threads.md
