#!/bin/sh
# Passes for the right clang, and ends the driver that runs it to compile.
if [ "$1" = --version ]; then
  echo "clang version 22.1.0"
else
  kill -TERM "$PPID"
fi
