language: typescript
app: npx ts-node src/main.ts
# The cdk8s CLI empties this folder before every run, so the App publishes to dist/ itself.
output: .cdk8s.out
