// Prints each audit record with its CloudEvents headers, as a line of JSON. See README.md.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import confluent from "@confluentinc/schemaregistry";
import kafkajs from "kafkajs";
import lz4 from "lz4js";

const { values: flags } = parseArgs({
  options: {
    kafka: { type: "string" },
    // Kafka's client properties, such as kafka.properties in the data folder of `up`.
    "kafka-config": { type: "string" },
    registry: { type: "string", default: "http://127.0.0.1:8420/registry" },
    topic: { type: "string", default: "fleetstream.audit" },
    // With the same group, the next run continues where this one stopped.
    group: { type: "string" },
    // Ends once it has printed what the topic held at the start.
    exit: { type: "boolean", default: false },
  },
});

// Fleetstream compresses with LZ4, which KafkaJS leaves to a plug-in.
kafkajs.CompressionCodecs[kafkajs.CompressionTypes.LZ4] = () => ({
  decompress: async (bytes) => Buffer.from(lz4.decompress(bytes)),
});

const registry = new confluent.SchemaRegistryClient({ baseURLs: [flags.registry] });
const deserializer = new confluent.AvroDeserializer(registry, confluent.SerdeType.VALUE, {});

/** The address, TLS and a SASL login with a password, from properties of one line each. */
function connection(text) {
  const lines = text.matchAll(/^\s*([\w.]+)[ \t]*=[ \t]*(.*?)\s*$/gm);
  const properties = Object.fromEntries([...lines].map(([, key, value]) => [key, value]));
  const protocol = properties["security.protocol"] ?? "PLAINTEXT";
  const login = (name) => properties["sasl.jaas.config"]?.match(`${name}="(.*?)"`)?.[1];
  return {
    brokers: (flags.kafka ?? properties["bootstrap.servers"] ?? "127.0.0.1:9092").split(","),
    ssl: protocol.endsWith("SSL"),
    sasl: protocol.startsWith("SASL")
      ? { mechanism: properties["sasl.mechanism"], username: login("username"), password: login("password") }
      : undefined,
  };
}

const config = flags["kafka-config"] ? readFileSync(flags["kafka-config"], "utf8") : "";
const kafka = new kafkajs.Kafka({ ...connection(config), logLevel: kafkajs.logLevel.ERROR });
const groupId = flags.group ?? `audit-example-${randomUUID()}`;
// The records of a transaction that was aborted are no part of the trail.
const consumer = kafka.consumer({ groupId, readUncommitted: false, maxWaitTimeInMs: 500 });

/** The last offset of each partition that has something for this group. */
async function backlog() {
  const admin = kafka.admin();
  await admin.connect();
  const ends = await admin.fetchTopicOffsets(flags.topic);
  const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [flags.topic] });
  await admin.disconnect();
  const read = new Map(partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  return new Map(
    ends
      .filter(({ partition, low, high }) => Number(high) > Math.max(Number(low), read.get(partition)))
      .map(({ partition, high }) => [partition, Number(high) - 1]),
  );
}

const unread = flags.exit ? await backlog() : undefined;
if (unread?.size === 0) {
  process.exit();
}

consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload: { partition, lastOffset } }) => {
  if (Number(lastOffset) >= unread?.get(partition) && unread.delete(partition) && unread.size === 0) {
    consumer.disconnect();
  }
});
consumer.on(consumer.events.CRASH, ({ payload: { restart } }) => restart || process.exit(1));
process.once("SIGINT", () => consumer.disconnect());

await consumer.connect();
await consumer.subscribe({ topic: flags.topic, fromBeginning: true });
await consumer.run({
  eachMessage: async ({ topic, message }) => {
    const record = await deserializer.deserialize(topic, message.value);
    const headers = Object.entries(message.headers).map(([name, value]) => [name, String(value)]);
    console.log(JSON.stringify({ headers: Object.fromEntries(headers), record }));
  },
});
