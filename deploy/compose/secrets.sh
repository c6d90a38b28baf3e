#!/bin/sh
# Makes each password once, in the volume of the server that checks it, and gives Gatehouse its URLs.
# The files are readable by all, since each image has its own user: what guards a volume is who mounts it.
set -eu
cd "$SECRETS"

write() {
  cat >"$1.new"
  chmod 644 "$1.new"
  mv "$1.new" "$1"
}

for file in nats/password redis/password postgres/password grafana/password gatehouse/sealing-keys; do
  [ -s "$file" ] || node -p "crypto.randomBytes(32).toString('hex')" | write "$file"
done

echo "authorization { user: gatehouse, password: \"$(cat nats/password)\" }" | write nats/auth.conf
echo "requirepass $(cat redis/password)" | write redis/auth.conf
echo "nats://gatehouse:$(cat nats/password)@$NATS_ADDRESS" | write gatehouse/nats-url
echo "redis://:$(cat redis/password)@$REDIS_ADDRESS" | write gatehouse/redis-url
echo "postgres://gatehouse:$(cat postgres/password)@$POSTGRES_ADDRESS/gatehouse" | write gatehouse/database-url
