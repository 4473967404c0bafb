#!/bin/sh
# The NodeManagers' health check: the node named $1 is ill once the player has said so.
if [ -e "$CLUSTER_DIR/$1.unhealthy" ]; then echo ERROR; fi
