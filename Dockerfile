# The targets are "worker", the slim build, and "orchestrator", the full one.
FROM golang:1.26.8-bookworm AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS slim
ARG VERSION=devel
RUN scripts/build.sh -o /out -v "$VERSION" slim "linux/$(go env GOARCH)"

# Starting from the slim stage reuses its compiled packages.
FROM slim AS full
ARG VERSION=devel
RUN rm -r /out && scripts/build.sh -o /out -v "$VERSION" full "linux/$(go env GOARCH)"

# kfarm loads GPU drivers through glibc, so it starts on neither Alpine nor scratch.
FROM debian:13.7-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/kfarm --shell /usr/sbin/nologin kfarm \
    && install -d -o kfarm -g kfarm -m 700 /var/lib/kfarm
USER 10001:10001
ENV KFARM_DATA_DIR=/var/lib/kfarm
ENTRYPOINT ["kfarm"]

FROM base AS worker
COPY --from=slim /out/kfarm-* /usr/local/bin/kfarm
CMD ["worker"]

FROM base AS orchestrator
COPY --from=full /out/kfarm-* /usr/local/bin/kfarm
EXPOSE 7480
CMD ["serve"]
