#!/bin/sh
exec memkit backlog "$@"
