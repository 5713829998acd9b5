#!/bin/sh
exec memkit memory-search "$@"
