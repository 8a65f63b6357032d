FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/usr/bin/billet ./cmd/billet \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
    && mkdir /data

FROM scratch
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
ENV BILLET_DATA=/data BILLET_REDIRECT_LISTEN=:8080 BILLET_API_LISTEN=:8081 BILLET_OPS_LISTEN=:8082 BILLET_TICKET_LISTEN=:8083
EXPOSE 8080 8081
ENTRYPOINT ["/usr/bin/billet"]
CMD ["serve"]
