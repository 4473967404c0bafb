#!/bin/sh
# Gives each row a key that spreads the rows over the reducers: a `random` one, or the row itself, to be `hashed`.
seed=$(od -An -N2 -tu2 /dev/urandom)
exec awk -v how="$1" -v seed="$seed" 'BEGIN { srand(seed) } { print (how == "random" ? rand() : $0) "\t" $0 }'
