# deploy/build-image.sh lays out the context, with the static binary in it.
FROM scratch
COPY root/ /
COPY --chown=65532:65532 state/ /state/
USER 65532:65532
# With no /tmp, SQLite puts its temporary files here.
WORKDIR /state
ENV DEEPMATE_LISTEN=0.0.0.0:7878 DEEPMATE_STATE=/state
EXPOSE 7878
ENTRYPOINT ["/deepmate"]
CMD ["--help"]
