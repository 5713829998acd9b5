#!/bin/sh
exec memkit show "$@"
