# Any Debian-like image with Node 24.9 or later will do.
ARG BASE=node:24-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev
COPY . .
# Source maps, declarations and Prisma's compilers for other databases are much of the packages' size.
RUN node scripts/build.js \
  && npm prune --omit=dev --omit=optional \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete \
  && find node_modules/@prisma/client/runtime -name 'query_compiler_*' ! -name '*.postgresql.*' -delete \
  && mkdir /package \
  && npm pack --silent --pack-destination /tmp \
  && tar -xzf /tmp/gatehouse-*.tgz -C /package --strip-components=1 \
  && mv node_modules /package/

FROM ${BASE}
COPY --from=build /package /opt/node_modules/gatehouse
RUN ln -s /opt/node_modules/gatehouse/bin/gatehouse /usr/local/bin/gatehouse
ENV NODE_ENV=production
# Mount or copy a bot's folder here.
WORKDIR /bot
USER 1000:1000
EXPOSE 3000 9464
ENTRYPOINT ["gatehouse"]
CMD ["--help"]
