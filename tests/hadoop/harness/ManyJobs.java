import java.io.*;
import java.nio.charset.StandardCharsets;
import java.security.Permission;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.task.reduce.Shuffle;

/**
 * Runs one local job after another in the same JVM, for cases/data_random.py. A request is a line
 * of base64 words: the mode, the main class, its arguments. The answer is the exit code and what
 * the program printed. The nested classes fix two orders that the local runner leaves to chance.
 */
public class ManyJobs {
  static volatile boolean keepHint;

  @SuppressWarnings("removal")
  public static void main(String[] unused) throws Exception {
    PrintStream answers = System.out;
    System.setSecurityManager(new SecurityManager() {
      @Override public void checkPermission(Permission permission) {}
      @Override public void checkExit(int code) { throw new Exit(code); }
    });
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = Arrays.stream(line.split(" ", -1))
          .map(word -> new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8))
          .toArray(String[]::new);
      keepHint = words[0].equals("yarn");
      ByteArrayOutputStream printed = new ByteArrayOutputStream();
      System.setOut(new PrintStream(printed, true));
      int code = run(words[1], Arrays.copyOfRange(words, 2, words.length));
      answers.println(code + " " + Base64.getEncoder().encodeToString(printed.toByteArray()));
      answers.flush();
    }
    Runtime.getRuntime().halt(0);
  }

  static int run(String main, String[] arguments) {
    Exit.first = null;
    try {
      Class.forName(main).getMethod("main", String[].class).invoke(null, (Object) arguments);
      return 0;
    } catch (ReflectiveOperationException error) {
      return Exit.first == null ? 1 : Exit.first;
    }
  }

  static class Exit extends SecurityException {
    static Integer first;

    Exit(int code) {
      if (first == null) first = code;
    }
  }

  /** On a cluster, mapreduce.job.maps is kept. */
  public static class Provider extends LocalClientProtocolProvider {
    @Override public ClientProtocol create(Configuration conf) throws IOException {
      return keepHint ? new LocalJobRunner(conf) : super.create(conf);
    }
  }

  /** Lists folders by name, as HDFS does, and starts no process for a chmod. */
  public static class SortedFiles extends LocalFileSystem {
    public SortedFiles() {
      super(new RawLocalFileSystem() {
        @Override public FileStatus[] listStatus(Path path) throws IOException {
          FileStatus[] entries = super.listStatus(path);
          Arrays.sort(entries);
          return entries;
        }

        @Override public void setPermission(Path path, FsPermission permission) throws IOException {
          java.nio.file.Files.setPosixFilePermissions(pathToFile(path).toPath(),
              java.nio.file.attribute.PosixFilePermissions.fromString(permission.toString()));
        }
      });
    }
  }

  /** Fetches the maps in their order; the local fetcher follows the hash of their ids. */
  public static class OrderedShuffle<K, V> extends Shuffle<K, V> {
    @Override public void init(ShuffleConsumerPlugin.Context context) {
      Map<TaskAttemptID, MapOutputFile> files = context.getLocalMapFiles();
      Map<TaskAttemptID, MapOutputFile> ordered = new HashMap<>();
      files.forEach((id, file) -> ordered.put(new TaskAttemptID(id.getTaskID(), id.getId()) {
        @Override public int hashCode() { return getTaskID().getId(); }
      }, file));
      try {
        java.lang.reflect.Field field = ShuffleConsumerPlugin.Context.class.getDeclaredField("localMapFiles");
        field.setAccessible(true);
        field.set(context, ordered);
      } catch (ReflectiveOperationException error) {
        throw new IllegalStateException(error);
      }
      super.init(context);
    }
  }
}
