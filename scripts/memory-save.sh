#!/bin/sh
exec memkit save "$@"
