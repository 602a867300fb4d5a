# The operator's image: docker build -t planeyard:VERSION .
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/build.ts scripts/
COPY src src
RUN npm run build

# The bundle has no dependencies and no native code, so one build serves every platform.
FROM node:24-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/dist /app/dist
COPY LICENSE /app/
USER 65532:65532
# An air-gapped site copies upstream CRDs to /artifacts in an image that is made from this one.
ENV HOME=/tmp PLANEYARD_ARTIFACTS=/artifacts
EXPOSE 8080 9443 10250
ENTRYPOINT ["node", "/app/dist/planeyard.js"]
CMD ["operator"]
