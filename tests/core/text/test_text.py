"""Text in any common encoding reads the same, and is found in any language."""

import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.replies.search import code_reply, docs_reply
from gitmcp.text.decoding import decode
from support.citations import paths_in
from support.snapshots import index_files

# A page, a word of it in another form, and the encodings that the language was written in.
PAGES = {
    "en": ("The client retries failed connections before it gives up.", "connecting", ""),
    "de": (
        "Die Verbindungen werden geschlossen, wenn der Schlüssel für die Anfrage ungültig ist.",
        "Verbindung",
        "cp1252 latin-1",
    ),
    "fr": (
        "Les requêtes échouées sont répétées après un délai, puis le serveur est arrêté.",
        "requete",
        "cp1252 mac_roman",
    ),
    "es": (
        "Las contraseñas se guardan en el archivo de configuración después de la instalación.",
        "contraseña",
        "cp1252",
    ),
    "pt": (
        "Os usuários não podem alterar as permissões depois que a sessão é encerrada.",
        "usuário",
        "cp1252",
    ),
    "it": (
        "Le chiavi vengono salvate nella cartella quando il programma si avvia.",
        "cartelle",
        "",
    ),
    "nl": ("De bestanden worden opgeslagen wanneer het programma wordt gestart.", "bestand", ""),
    "sv": ("Inställningarna sparas i en fil när programmet stängs av.", "inställning", "cp1252"),
    "fi": ("Asetukset tallennetaan tiedostoon, kun ohjelma suljetaan.", "tiedostossa", ""),
    "hu": ("A beállításokat a program a könyvtárban tárolja, amíg fut.", "könyvtár", ""),
    "pl": (
        "Ustawienia użytkowników są zapisywane w pliku, gdy połączenie zostanie zamknięte.",
        "użytkownik",
        "cp1250 iso8859_2",
    ),
    "cs": (
        "Nastavení se ukládá do souborů, když uživatel ukončí aplikaci a zavře všechna okna.",
        "soubor",
        "cp1250",
    ),
    "tr": (
        "Bağlantı kapatıldığında ayarlar dosyalara yazılır ve kullanıcıya bir uyarı gösterilir.",
        "dosya",
        "cp1254",
    ),
    "id": ("Pengguna dapat menyimpan berkas ke dalam folder yang sudah dibuat.", "simpan", ""),
    "vi": ("Người dùng có thể thay đổi mật khẩu trong phần cài đặt.", "mat khau", ""),
    "ru": (
        "Настройки сохраняются в файлах, когда пользователь закрывает приложение.",
        "настройка",
        "cp1251 koi8_r cp866",
    ),
    "uk": (
        "Налаштування зберігаються у теках, коли користувачі закривають застосунок.",
        "користувачем",
        "cp1251",
    ),
    "el": (
        "Οι ρυθμίσεις αποθηκεύονται στα αρχεία όταν ο χρήστης κλείνει την εφαρμογή.",
        "αρχείο",
        "cp1253",
    ),
    "ar": ("يتم حفظ الإعدادات في الملفات عندما يغلق المستخدم التطبيق.", "مستخدم", "cp1256"),
    "he": ("ההגדרות נשמרות בקבצים כאשר המשתמשים סוגרים את היישום.", "משתמש", "cp1255"),
    "hi": ("जब उपयोगकर्ता ऐप बंद करता है तो सेटिंग्स किताबों में सहेजी जाती हैं।", "किताब", ""),
    "th": ("การตั้งค่าจะถูกบันทึกลงในไฟล์เมื่อผู้ใช้ปิดโปรแกรม", "บันทึก", "cp874"),
    "zh": (
        "当用户关闭程序时，配置(可选)会被保存到数据库中，下次启动时自动加载。",
        "数据库",
        "gb18030",
    ),
    "tw": ("當使用者關閉程式時，設定會被儲存到資料夾中，下次啟動時自動載入。", "資料夾", "big5"),
    "ja": (
        "ユーザーがアプリを閉じると、サーバーへの接続は切断されました。",
        "切断する",
        "cp932 euc_jp iso2022_jp",
    ),
    "ko": ("사용자가 프로그램을 닫으면 비밀번호가 파일에 저장됩니다.", "비밀번호를", "cp949"),
}
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be")


@pytest.fixture(scope="module")
def polyglot(tmp_path_factory):
    files = {f"page{n}.md": f"{page[0]}\n" for n, page in enumerate(PAGES.values())}
    return index_files(files, tmp_path_factory.mktemp("polyglot"))


@pytest.mark.parametrize("language", PAGES)
def test_a_word_is_found_in_another_form(polyglot, language):
    reply = docs_reply(polyglot, PAGES[language][1], 8000, None).text

    assert paths_in(reply)[:1] == [f"page{list(PAGES).index(language)}.md"]


@pytest.mark.parametrize("language", PAGES)
def test_unicode_reads_the_same_in_every_encoding_and_line_ending(language):
    text = f"# Guide\n\n{PAGES[language][0]}\n"

    for encoding in UNICODE:
        for ending in ("\n", "\r\n", "\r", "\r\r\n"):
            assert decode(text.replace("\n", ending).encode(encoding)) == text, (encoding, ending)


@pytest.mark.parametrize(
    ("language", "encoding"),
    [(language, encoding) for language, page in PAGES.items() for encoding in page[2].split()],
)
def test_a_legacy_encoding_is_recognised(language, encoding):
    text = f"# Guide\n\n{PAGES[language][0]}\n\n    pip install widget\n"

    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (b"# coding: koi8-r\n# \xc4\xc1\n", "# coding: koi8-r\n# да\n"),
        (b"It\x92s \x93quoted\x94 \x96 5\x80\n", "It’s “quoted” – 5€\n"),
        (b"one\nbar\rtwo\nthree\n", "one\nbar two\nthree\n"),
        (b"a\r\nb\nc\r\n\x1a", "a\nb\nc\n"),
        (b"The separator is '\0' in this file.\n\n", "The separator is '\ufffd' in this file.\n\n"),
        ("crème".encode("cp1252"), "crème"),
        (b"Guide\n=====\n\npip install it\0\n", "Guide\n=====\n\npip install it\ufffd\n"),
        (codecs.BOM_UTF8 * 2 + b"a", "a"),
        (b"", ""),
    ],
)
def test_untidy_text_is_read(raw, text):
    assert decode(raw) == text


@pytest.mark.parametrize("word", ["contraseña", "café", "Ångström", "©", "±", "µs", "Straße"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_accent_among_ascii_is_read(word, encoding):
    text = f"import os\n\n\ndef main():\n    return os.environ.get('LABEL', '{word}')\n"

    assert decode(text.encode(encoding)) == text


def test_utf8_with_a_stray_byte_keeps_its_ascii():
    text = decode("# Setup\n\nhéé wöö rüü ".encode() + b"\xff\n\nRun pip install widget.\n")

    assert text.startswith("# Setup\n\n")
    assert text.endswith("\nRun pip install widget.\n")


@pytest.mark.parametrize(
    "raw", [b"\x7fELF\2\1\1" + bytes(200) + b"main", random.Random(1).randbytes(4000)], ids=len
)
def test_binary_content_is_no_text(raw):
    assert decode(raw) is None


@given(
    st.sampled_from([b"", codecs.BOM_UTF16_LE, b"\x1b$B", b"charset=idna ", b"coding: hex "]),
    st.binary(max_size=60),
)
def test_any_bytes_give_storable_text_or_none(opening, rest):
    text = decode(opening + rest)

    assert not {0, 13} & set((text or "").encode())


@pytest.mark.parametrize("query", ["max_retries", "MaxRetries", "max retry", "quokka"])
def test_an_identifier_is_found_in_any_style_and_at_any_length(tmp_path, query):
    long_name = "_".join(["refuses", "every", "quokka", *["without", "any", "reason"] * 5])
    view = index_files({"a.js": f"const maxRetries = 3\nfunction {long_name}() {{}}\n"}, tmp_path)

    assert set(paths_in(code_reply(view, query, 8000).text)) == {"a.js"}
