# From the repository's root: docker build -f deploy/kubernetes/Dockerfile -t IMAGE .
FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /source
COPY . .
RUN make allot
# The packages that own the shared libraries, so that the final image has no others.
RUN ldd build/allot build/allot-network | sed -n 's|.*=> .*/\([^/ ]*\) .*|*/\1|p' | sort -u | \
    xargs dpkg-query --search | cut -d: -f1 | sort -u > /runtime-packages

FROM debian:12-slim
COPY --from=build /runtime-packages /
RUN apt-get update && xargs -a /runtime-packages apt-get install -y --no-install-recommends && \
    rm -rf /var/lib/apt/lists/* /runtime-packages
COPY --from=build /source/build/allot /source/build/allot-network /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["allot"]
CMD ["kubernetes"]
