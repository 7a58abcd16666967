EXTRA_DIST += %D%/threads.md
EXTRA_DIST += %D%/architecture.md %D%/loop.md
EXTRA_DIST += %D%/buffers.md
